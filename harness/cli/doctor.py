"""Find out whether an endpoint is reachable, takes the key, knows the model, and really calls tools.

Reads OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL from the environment, then from .env, and sends a few small
Chat Completions requests. The key is never printed.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.base.errors import UsageError
from harness.cli.outcome import Outcome

EXAMPLE = "harness doctor --base-url http://localhost:11434/v1 --model qwen3"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--base-url", metavar="URL", help="instead of OPENAI_BASE_URL")
    parser.add_argument("--model", metavar="NAME", help="instead of OPENAI_MODEL")
    parser.add_argument("--env-file", type=Path, metavar="FILE", help="instead of the nearest .env")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each request (default: 120)")


def run(arguments: Namespace) -> Outcome:
    from harness.doctor import run_probes
    from harness.model.endpoint import read_endpoint

    if not 0 < arguments.timeout <= 86_400:
        raise UsageError("--timeout must be a number of seconds above 0, and at most a day")
    endpoint = read_endpoint(arguments.env_file, arguments.base_url, arguments.model)
    results = run_probes(endpoint, arguments.timeout)
    shown = {"OPENAI_BASE_URL": f"{endpoint.shown_url} ", "OPENAI_MODEL": f"{endpoint.model} "}
    heading = [f"{name:<21} {shown.get(name, '')}({origin})" for name, origin in endpoint.origins.items()]
    data = {
        "base_url": endpoint.shown_url,
        "model": endpoint.model,
        "origins": endpoint.origins,
        "checks": [result.to_json() for result in results],
    }
    exit_code = max(result.exit_code for result in results)
    return Outcome(exit_code, data, "\n".join([*heading, "", *map(str, results)]))
