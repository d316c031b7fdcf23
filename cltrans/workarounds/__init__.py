"""The pipeline's last step: keeping whatever the passes made clear of the driver's known faults.

It works on their output, so it holds for any pass, any option and any search. `table` pairs each
fault with a test for its shape of code and a cure, and `step` applies them.
"""
