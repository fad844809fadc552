"""The values that were typed, and their placeholders in whatever text they come back in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from farm.formats.traces import literal
from farm.model.spellings import SHORTEST_ANYWHERE, any_spelling

HIDDEN = "[redacted]"
LONGEST_ESCAPE = len("%25F0") * 4
WHOLE_VALUE = re.compile(
    r"""(?m)(?:^|(?<=: ))(.{1,3})$|(?<=["'`>])([^"'`<>\n]{1,3})(?=["'`<])"""
    r"""|[?&][\w.-]{1,60}=([^&#\s"']{1,36})"""
)
PASSWORD_WORDS = re.compile(
    r"pass(?:w|phrase|code)|secret|token|credential|kennwort|contrase|wachtwoord|mot de passe|l[öo]senord"
    r"|has[łl]o|пароль|密码|密碼|パスワード|비밀번호"
    r"|\b(?:pass|pwd?|psw|pin|otp|totp|mfa|2fa|cvv|cvc|ssn|senha|iban|apikey|authorization)\b"
    r"|\b(?:api|access|private|licen[cs]e) key|\b(?:card|cc) ?(?:num|no\b)|credit card"
    r"|(?:security|verification|recovery|backup|auth\w*|one time) (?:code|answer)"
)
TOKENS = re.compile(
    r"(?<![\w-])eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*"
    r"|(?<=\b[Bb]earer )[\w.~+/=-]{8,}"
    r"|\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z])[-_][\w-]{12,}|\bAKIA[A-Z0-9]{16}"
    r"|(?<![^\W_])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{24,}"
)
NAMED_TOKEN = re.compile(
    r"""(?i)((?:token|secret|passw(?:or)?d|api[_-]?key|session[_-]?id|signature|csrf)"""
    r"""\\?["']?(?:=|: ?(?=\\?["']))"""
    r"""\\?["']?|(?:token|secret|api[_ -]?key): )(?!\{\{)[^\s"'&;,<>\\]{6,}"""
)


def sounds_secret(field: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-z]{2})(?=\d)|[\W_]+", " ", field)
    return bool(PASSWORD_WORDS.search(words.lower()))


def without_tokens(text: str) -> str:
    return NAMED_TOKEN.sub(rf"\1{HIDDEN}", TOKENS.sub(HIDDEN, text))


@dataclass(eq=False)
class Typed:
    value: str
    name: str | None = None
    """None: it is no input, and only has to be hidden."""
    field: str = ""
    """Where it is from. With none, it is hidden in outputs only."""
    masked: bool = False
    kept: bool = False
    step: int = 0
    """How many steps came before it."""

    @property
    def placeholder(self) -> str:
        return f"{{{{{self.name}}}}}" if self.name else HIDDEN

    @property
    def is_word(self) -> bool:
        """Then a page may well use it by itself."""
        return self.value.isalpha()

    @property
    def is_short(self) -> bool:
        # A kept value is replaced only as a whole word, which is safe for a word such as "owl".
        return len(self.value.strip()) < SHORTEST_ANYWHERE - (self.kept and self.is_word)

    @cached_property
    def spellings(self) -> str:
        return "|".join(map(any_spelling, dict.fromkeys([self.value, " ".join(self.value.split())])))


class Replacer:
    """Puts placeholders where these values are. With `any_case`, also where a page changed their case."""

    def __init__(self, values: Iterable[Typed], any_case: bool = False) -> None:
        # The longest first, since one may be a part of another; of equal ones, an input.
        ordered = sorted(
            (it for it in values if it.value.strip()), key=lambda it: (-len(it.value), it.name is None)
        )
        self._short = [it for it in ordered if it.is_short]
        self._long = [it for it in ordered if not it.is_short]
        self.reach = LONGEST_ESCAPE * max((len(it.value) for it in ordered), default=0)
        """No spelling of any of them is longer."""
        patterns = []
        for it in self._long:
            flags = "i" if any_case or it.kept or not it.is_word else ""
            pattern = f"((?{flags}:{it.spellings}))"
            patterns.append(rf"(?:(?<![^\W_])|(?<=%20)){pattern}(?![^\W_])" if it.kept else pattern)
        self._anywhere = re.compile("|".join(patterns) or "(?!)")

    def __call__(self, text: str) -> str:
        pieces, end = [], 0
        for match in self._anywhere.finditer(text):
            pieces += [literal(text[end : match.start()]), self._long[(match.lastindex or 1) - 1].placeholder]
            end = match.end()
        text = "".join([*pieces, literal(text[end:])])
        return WHOLE_VALUE.sub(self._if_short, text) if self._short else text

    def _if_short(self, match: re.Match[str]) -> str:
        whole = match[match.lastindex or 0]
        found = next((it for it in self._short if re.fullmatch(it.spellings, whole)), None)
        return match[0].removesuffix(whole) + found.placeholder if found else match[0]
