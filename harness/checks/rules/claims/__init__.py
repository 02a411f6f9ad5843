"""Claims of success: `phrases` finds them, `evidence` reads the calls of their turn, and `unbacked` is the rule."""
