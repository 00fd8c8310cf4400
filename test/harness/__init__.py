"""What the end-to-end tests share. docs/testing.md shows how to use it."""

import pytest

pytest.register_assert_rewrite("harness.commands", "harness.compilers", "harness.tracer",
                               "harness.window")
