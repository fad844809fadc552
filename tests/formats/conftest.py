import pytest

from farm.errors import InputError
from farm.formats.inputs import read_inputs
from farm.model.plan import plan


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


@pytest.fixture
def jobs_of(saved):
    def read(name, content, **options):
        return [each.job for each in plan(read_inputs([saved(name, content)], **options)).jobs]

    return read


@pytest.fixture
def refusal_of(jobs_of):
    def read(name, content, **options):
        with pytest.raises(InputError) as caught:
            jobs_of(name, content, **options)
        assert f"{name}: " in str(caught.value)
        assert "hunter2" not in str(caught.value)
        return str(caught.value)

    return read
