"""Find out whether an endpoint is reachable, takes the key, knows the model, and really calls tools.

Reads the provider's variables, such as OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL, from the environment, then
from .env, and sends a few small requests. The key is never printed.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.base.errors import UsageError
from harness.cli.endpoint_flags import add_endpoint_flags, parameters_from
from harness.cli.outcome import Outcome

EXAMPLE = "harness doctor --base-url http://localhost:11434/v1 --model qwen3"


def configure(parser: ArgumentParser) -> None:
    add_endpoint_flags(parser.add_argument)
    parser.add_argument(
        "--model", metavar="NAME", help="the model to ask (default: the provider's variable, such as OPENAI_MODEL)"
    )
    parser.add_argument(
        "--env-file", type=Path, metavar="FILE", help="read variables from this file instead of the nearest .env"
    )
    parser.add_argument(
        "--timeout", type=float, default=120, metavar="SECONDS", help="the time limit for each request (default: 120)"
    )


def run(arguments: Namespace) -> Outcome:
    from harness.doctor import run_probes
    from harness.model.endpoint import read_endpoint

    if not 0 < arguments.timeout <= 86_400:
        raise UsageError("--timeout must be a number of seconds above 0, and at most a day")
    endpoint = read_endpoint(arguments.env_file, arguments.base_url, arguments.model, arguments.format)
    results = run_probes(endpoint, arguments.timeout, parameters_from(arguments.param or []))
    url_name, model_name, _ = endpoint.origins
    shown = {url_name: f"{endpoint.shown_url} ", model_name: f"{endpoint.model} "}
    width = max(21, *map(len, endpoint.origins))
    heading = [f"{name:<{width}} {shown.get(name, '')}({origin})" for name, origin in endpoint.origins.items()]
    heading.append(f"{'format':<{width}} {endpoint.format} ({endpoint.format_origin})")
    data = {
        "format": endpoint.format,
        "base_url": endpoint.shown_url,
        "model": endpoint.model,
        "origins": endpoint.origins,
        "checks": [result.to_json() for result in results],
    }
    exit_code = max(result.exit_code for result in results)
    return Outcome(exit_code, data, "\n".join([*heading, "", *map(str, results)]))
