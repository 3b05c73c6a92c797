import argparse
from pathlib import Path

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.web.platforms import PRESETS, Platform, origin
from fitgrade.autograder.web.state import State, default_folder

_ADDRESSES = ("issuer", "auth_url", "token_url", "keys_url")


def add_state(parser: argparse.ArgumentParser) -> None:
    about = "the folder of the tool's keys and platforms (default: ~/.local/state/fitgrade)"
    parser.add_argument("--state", metavar="DIR", type=Path, help=about)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sites", metavar="SITE", nargs="+", help="where people open the LMS")
    parser.add_argument("--client-id", metavar="ID", required=True, help="as the LMS gives it")
    parser.add_argument(
        "--deployment", metavar="ID", action="append", default=[], help="may be repeated"
    )
    parser.add_argument("--lms", choices=list(PRESETS), help="fills in the next four")
    for name in _ADDRESSES:
        parser.add_argument(_option(name), metavar="URL")
    parser.add_argument("--token-audience", metavar="URL", help="default: the token URL")
    parser.add_argument("--remove", action="store_true", help="stop trusting this platform")
    add_state(parser)


def run(arguments: argparse.Namespace) -> None:
    sites, client_id = tuple(map(origin, arguments.sites)), arguments.client_id.strip()
    folder = arguments.state or default_folder()
    if arguments.remove:
        _remove(State(folder), sites[0], client_id)
        return
    site, preset = arguments.sites[0].rstrip("/"), PRESETS.get(arguments.lms, {})
    given = {n: getattr(arguments, n) or preset.get(n, "").format(site=site) for n in _ADDRESSES}
    if missing := [_option(name) for name, value in given.items() if not value]:
        raise UserError(f"give --lms canvas, --lms moodle, or {' and '.join(missing)}")
    if not arguments.deployment:
        raise UserError("give --deployment ID. The LMS shows it once the tool is installed.")
    for name in _ADDRESSES[1:]:
        origin(given[name])
    platform = Platform(
        client_id=client_id,
        deployments=tuple(each.strip() for each in arguments.deployment),
        sites=sites,
        token_audience=arguments.token_audience or given["token_url"],
        **given,
    )
    State(folder).register(platform)
    print(f"Registered {sites[0]} in {folder}. A running server takes its launches at once.")
    for name, value in {**given, "deployments": ", ".join(platform.deployments)}.items():
        print(f"  {name.replace('_url', ' URL'):12} {value}")


def _remove(state: State, site: str, client_id: str) -> None:
    found = [p for p in state.platforms() if p.client_id == client_id and site in p.sites]
    if not found:
        raise UserError(f"{site} is not registered with the client ID '{client_id}'.")
    for platform in found:
        state.unregister(platform)
    print(f"Removed {site}. Its courses' gradebooks are kept.")


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"
