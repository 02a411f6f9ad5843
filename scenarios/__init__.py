"""An example agent and its tests at all three levels, written as a user of the harness would write them."""
