from contextlib import closing, contextmanager

from harness import Model


@contextmanager
def playing(*steps, **options):
    """A Model that serves this process. The test calls `finish` itself, to look at the findings."""
    with closing(Model(**options)) as model, model.intercept():
        if steps:
            model.script(*steps)
        yield model


def errors(model):
    return sorted(found.rule for found in model.finish() if found.severity == "error")


def findings(model):
    return sorted((found.rule, found.severity) for found in model.finish())
