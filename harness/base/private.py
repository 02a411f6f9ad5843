"""The private names of other libraries that the harness builds on. docs/architecture.md lists them."""

from harness.base.errors import ProviderError


def require_private(owner: object, *names: str, package: str) -> None:
    """Fail unless `owner` has one of these names. A patch of a name that is gone would silently do nothing."""
    if not any(hasattr(owner, name) for name in names):
        from importlib.metadata import version
        from platform import python_version

        installed = python_version() if package == "Python" else version(package)
        label = getattr(owner, "__name__", type(owner).__name__)
        raise ProviderError(
            f"{package} {installed} has no {label}.{names[0]}, which the harness relies on; "
            f"upgrade toolcall-harness, or install an older {package}"
        )
