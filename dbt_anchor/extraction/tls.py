"""MySQL's TLS options as one context. Given them one by one, SQLAlchemy and PyMySQL drop some checks on the quiet."""

import json
import ssl
from collections.abc import Mapping
from typing import Any

MODES = ("disabled", "preferred", "required", "verify_ca", "verify_identity")  # from the weakest
FILES = ("ca", "capath", "cert", "key", "key_password", "password", "cipher")
# For each switch, the least that it asks for when on, and the most that it allows when off.
SWITCHES = {
    "enabled": ("required", "disabled"),
    "verify_cert": ("verify_ca", "required"),
    "verify_identity": ("verify_identity", "verify_ca"),
    "check_hostname": ("verify_identity", "verify_ca"),
}


def is_tls_option(name: str) -> bool:
    return name.lower().startswith("ssl")


def tls_arguments(query: Mapping[str, Any]) -> dict[str, Any]:
    """PyMySQL's arguments for a URL's options. Raises ValueError for one that is unknown or at odds with another."""
    options = _options(query)
    mode = _mode(options)
    if mode in ("disabled", "preferred"):
        return {"ssl_disabled": mode == "disabled"}
    context = ssl.create_default_context(cafile=options.get("ca"), capath=options.get("capath"))
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # which the certificates that MySQL makes for itself would fail
    context.check_hostname = mode == "verify_identity"
    context.verify_mode = ssl.CERT_NONE if mode == "required" else ssl.CERT_REQUIRED
    if "cert" in options:
        password = options.get("key_password") or options.get("password") or ""  # with none, OpenSSL would prompt
        context.load_cert_chain(options["cert"], options.get("key"), password)
    if "cipher" in options:
        context.set_ciphers(options["cipher"])
    return {"ssl": context}


def _options(query: Mapping[str, Any]) -> dict[str, str]:
    """Without their prefix. `ssl` itself is a switch or, as Airflow has it, a JSON object of options."""
    options: dict[str, str] = {}
    for name, value in query.items():
        if not is_tls_option(name):
            continue
        if not isinstance(value, str):
            raise ValueError(f"{name} is given twice")
        if name == "ssl" and value.startswith("{"):
            options |= {inner: str(item) for inner, item in json.loads(value).items() if item is not None}
        else:
            options[name.lower().removeprefix("ssl").lstrip("-_").replace("-", "_") or "enabled"] = value
    if unknown := sorted(options.keys() - {*FILES, *SWITCHES, "mode", "disabled"}):
        raise ValueError(f"the TLS option {unknown[0]} is unknown")
    return options


def _mode(options: dict[str, str]) -> str:
    """A certificate that is checked is checked for the host's name too, unless an option says not to."""
    least, most = ["required" if options.keys() & FILES else "disabled"], ["verify_identity"]
    if "mode" in options:
        named = options["mode"].lower().replace("-", "_")
        if named not in MODES:
            raise ValueError(f"ssl_mode must be one of {', '.join(MODES)}")
        least.append(named)
        most.append("verify_identity" if named == "required" and options.keys() & {"ca", "capath"} else named)
    if "disabled" in options and _is_on("disabled", options["disabled"]):
        most.append("disabled")
    for name in options.keys() & SWITCHES:
        if _is_on(name, options[name]):
            least.append(SWITCHES[name][0])
        else:
            most.append(SWITCHES[name][1])
    floor, ceiling = max(map(MODES.index, least)), min(map(MODES.index, most))
    if floor > ceiling:
        raise ValueError("its TLS options contradict each other")
    if options.keys() & {"ca", "capath"} or MODES[floor] == "verify_ca":
        return MODES[ceiling]
    asks_for_tls = options.keys() - {"mode"}
    return MODES[min(max(floor, MODES.index("required" if asks_for_tls else "preferred")), ceiling)]


def _is_on(name: str, value: str) -> bool:
    if value.lower() not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError(f"the TLS option {name} must be true or false")
    return value.lower() in ("true", "yes", "on", "1")
