"""The built-in rules, by subject. `checks/registry.py` lists these modules."""
