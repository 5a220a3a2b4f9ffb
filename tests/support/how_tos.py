"""Running the commands and snippets of a page in docs/how-to, with only loopback in reach."""

import os
import re
import subprocess
import sys

from support import ROOT
from support.processes import BIN

# Every Python process that a how-to starts loads this first.
LOOPBACK_ONLY = """
import os, sys

def guard(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "::1"):
        print("tried to reach", host, file=sys.stderr, flush=True)
        os._exit(99)

sys.addaudithook(guard)
"""


def blocks(page, replacements=None, section=None):
    text = (ROOT / f"docs/how-to/{page}.md").read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    for old, new in (replacements or {}).items():
        text = text.replace(old, str(new))
    return re.findall(r"```(sh|python)\n(.*?)```", text, re.S)


def run_blocks(chosen, folder, **env):
    """Gives what they printed."""
    home = folder / ".home"
    (home / ".astropy/config").mkdir(parents=True, exist_ok=True)
    (home / ".astropy/config/astropy.cfg").write_text("[utils.iers.iers]\nauto_download = False\n")
    (home / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    inherited = {k: v for k, v in os.environ.items() if not re.search("_proxy$|^xdg_", k, re.I)}
    own = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": str(home), "PYTHONPATH": str(home)}
    output = ""
    for language, code in chosen:
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(
            command, cwd=folder, env=inherited | own | env, capture_output=True, text=True
        )
        assert done.returncode == 0, code + done.stderr
        output += done.stdout
    return output
