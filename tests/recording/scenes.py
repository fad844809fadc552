"""Jobs that must give the same frames every time. benchmarks/repeatability.py runs them at length."""

import io
import random
import subprocess
from pathlib import Path

from PIL import Image

from farm.model.job import Job
from tests.support.site import Site

DOCS = Path("/usr/share/doc/python3.11/html")
NPM = Path(__file__).parents[2] / ".tools/npm/node_modules"

ANIMATION = """<style>
@keyframes spin { to { transform: rotate(1turn); opacity: .3 } }
#css { width: 90px; height: 90px; margin: 30px; background: teal; animation: spin 1.3s ease-in-out infinite }
button { transition: .4s; padding: 20px } button:hover { background: gold; translate: 40px }
</style><div id=css></div><canvas id=c width=600 height=200></canvas><p id=text></p><button>Hover</button>
<script>
const pen = c.getContext('2d');
let count = 0;
(function tick(now) {
  pen.fillStyle = `hsl(${Math.random() * 360} 70% 50%)`;
  pen.fillRect(count++ * 7 % 600, 100 + 80 * Math.sin(now / 200), 9, 9);
  requestAnimationFrame(tick);
})(0);
setInterval(() => text.textContent = `${new Date().toISOString()} ${performance.now()}`, 70);
document.querySelector('button').onclick = () => text.animate({ marginLeft: '300px' }, 450);
</script>"""

LATE = """<style>@font-face { font-family: late; src: url(/late.ttf); font-display: swap }
body { font: 30px late, serif }</style>
<h1>Late font</h1><ul id=list></ul><script>
for (const name of ['a', 'b', 'c'])
  fetch('/item?' + name).then(it => it.text()).then(() => list.innerHTML += `<li>${name}`)
</script>""" + "".join(
    f'<p style="height:1500px">{n}</p><img loading=lazy src="/late.png?{n}">' for n in range(4)
)

STORAGE = """<pre id=log>Opening</pre><script>
const done = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
const say = (what) => log.append(`\\n${what} at ${performance.now()}`);
const opening = indexedDB.open('db');
opening.onupgradeneeded = () => opening.result.createObjectStore('rows', { autoIncrement: true });
done(opening).then((db) => setInterval(async () => {
  say(await done(db.transaction('rows', 'readwrite').objectStore('rows').add('row')));
  say((await crypto.subtle.digest('SHA-256', new Uint8Array(1e6))).byteLength);
}, 70));
</script>"""

REACT = """<style>li { animation: in .3s } @keyframes in { from { opacity: 0 } }</style><div id=root></div>
<script src=/react/umd/react.production.min.js></script>
<script src=/react-dom/umd/react-dom.production.min.js></script><script>
const h = React.createElement;
function App() {
  const [items, setItems] = React.useState([]), [text, setText] = React.useState('');
  const add = (name) => fetch('/item').then(it => it.text())
    .then(() => React.startTransition(() => setItems(old => [...old, name])));
  React.useEffect(() => void add('first'), []);
  return h('form', { onSubmit: (event) => (event.preventDefault(), add(text), setText('')) },
    h('input', { value: text, onChange: (event) => setText(event.target.value) }), h('button', null, 'Add'),
    h('ul', null, items.map((name) => h('li', { key: name }, name))));
}
ReactDOM.createRoot(root).render(h(App));
</script>"""

VUE = """<style>.v-enter-active, .v-leave-active, .v-move { transition: .3s }
.v-enter-from, .v-leave-to { opacity: 0; translate: 50px }</style>
<div id=app><button @click="items.sort(() => Math.random() - .5); items.push(items.length)">Shuffle</button>
<transition-group tag=ul><li v-for="item in items" :key=item>Item {{ item }}</li></transition-group></div>
<script src=/vue/dist/vue.global.prod.js></script><script>
Vue.createApp({ data: () => ({ items: [0, 1, 2, 3] }) }).mount('#app')</script>"""

REVEAL = """<link rel=stylesheet href=/reveal.js/dist/reveal.css>
<link rel=stylesheet href=/reveal.js/dist/theme/black.css>
<div class=reveal><div class=slides><section><h1>One</h1></section><section><h2>Two</h2>
<p class=fragment>More</section></div></div>
<script src=/reveal.js/dist/reveal.js></script><script>
Reveal.initialize({ transitionSpeed: 'fast' })</script>"""

SWAGGER = """<link rel=stylesheet href=/swagger-ui-dist/swagger-ui.css><div id=ui></div>
<script src=/swagger-ui-dist/swagger-ui-bundle.js charset=utf-8></script>
<script>SwaggerUIBundle({ url: '/openapi.json', dom_id: '#ui', validatorUrl: null })</script>"""
OPENAPI = """{"openapi": "3.0.0", "info": {"title": "Owls", "version": "1"},
"paths": {"/owls": {"get": {"summary": "List owls",
"parameters": [{"name": "kind", "in": "query", "schema": {"type": "string"}}],
"responses": {"200": {"description": "Owls"}}}}}}"""

SCENES = {
    "docs": ("/library/json.html", ["wait 200", "scroll down 600 --ms 400", "checkpoint end"]),
    "flow": (
        "/index.html",
        ["type input[name=q] json --delay 100", "find text Tutorial click", "wait 200", "back", "wait 200"],
    ),
    "animation": ("/animation", ["wait 200", "hover button", "wait 200", "click button", "wait 300"]),
    "process": ("/leave", ["wait 1000", "click a", "wait 300", "checkpoint moving"]),
    "caret": ("/caret", ["type input owl --delay 100", "wait 10000"]),
    "storage": ("/storage", ["wait 300"]),
    "late": ("/late", ["wait 200", "scroll down 6000 --ms 500", {"action": "tour"}]),
    "react": (
        "/react",
        ["wait --text first", "type input owl --delay 50", "click button", "wait --text owl", "wait 300"],
    ),
    "vue": ("/vue", ["click button", "wait 200", "click button", "wait 400"]),
    "reveal": ("/reveal", ["wait 200", "press ArrowRight", "wait 450", "press ArrowRight", "wait 250"]),
    "swagger": (
        "/swagger",
        [
            "click .opblock-summary-control",
            "find role button click --name 'Try it out'",
            "find placeholder kind fill barn",
        ],
    ),
}


def serve(scene):
    """The scene's site. Its `delay` can be set to `random_delay`."""
    site = Site(DOCS if scene in ("docs", "flow") else NPM)
    pages = {
        "animation": ANIMATION,
        "late": LATE,
        "react": REACT,
        "vue": VUE,
        "reveal": REVEAL,
        "swagger": SWAGGER,
    }
    for name, page in pages.items():
        site.add(f"/{name}", "<!doctype html>" + page)
    site.add("/leave", f"<a href=http://localhost:{site.port}/isolated>Leave</a>")
    site.add("/isolated", ANIMATION, headers={"Cross-Origin-Opener-Policy": "same-origin"})
    site.add("/caret", "<input>")
    site.add("/storage", STORAGE)
    site.add("/item", "item")
    site.add("/openapi.json", OPENAPI, content_type="application/json")
    font = subprocess.run(
        ["fc-match", "-f", "%{file}", "monospace"], capture_output=True, text=True, check=True
    ).stdout
    site.add("/late.ttf", Path(font).read_bytes(), content_type="font/ttf")
    picture = io.BytesIO()
    Image.radial_gradient("L").save(picture, "PNG")
    site.add("/late.png", picture.getvalue(), content_type="image/png")
    return site


def random_delay():
    return random.uniform(0, 0.3)


def job(scene, site):
    path, steps = SCENES[scene]
    return Job(
        url=site.url + path, steps=steps, clock="stepped", date="2026-03-01T09:00:00Z", tail_wait_ms=100
    )
