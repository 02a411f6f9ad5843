"""Code that backs off after an injected fault does not really wait, unless it could tell the difference."""
