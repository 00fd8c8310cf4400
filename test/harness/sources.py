"""Places in the sources of test programs."""


def line_ending_in(source, remark):
    """The number of the first line of this file that ends in the remark, or in a comment of it."""
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1)
                if line.rstrip(" */").endswith(f" {remark}"))
