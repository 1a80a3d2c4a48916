import numpy as np
import pytest

from ocr_service.levelling import place

SIZE = (1600, 2200)


@pytest.mark.parametrize(
    "view",
    [
        [[1, 0.03, 0], [-0.03, 1, 0], [0, 0, 1]],
        [[1, 0, 0], [0, 1, 0], [0, -1e-4, 1]],
        [[1, 0.02, 0], [0.03, 1, 0], [8e-5, -8e-5, 1]],
    ],
    ids=["skewed", "from below", "from a corner"],
)
def test_rows_and_columns_line_up_however_the_page_was_seen(view):
    cells = [(x, y, 300 if x < -500 else 90) for y in range(-800, 801, 100) for x in (-650, -200, 100, 500)]
    corners = np.array([[(x, y, 1), (x + w, y, 1), (x + w, y + 30, 1), (x, y + 30, 1)] for x, y, w in cells])
    seen = corners @ np.array(view).T
    boxes = place(list(seen[..., :2] / seen[..., 2:] + np.array(SIZE) / 2), 1, SIZE, 0)
    grid = np.array([(box.left, box.y) for box in boxes]).reshape(-1, 4, 2)
    assert np.ptp(grid[..., 0], axis=0).max() < 15
    assert np.ptp(grid[..., 1], axis=1).max() < 6


def test_a_blank_page_has_no_boxes():
    assert place([], 1, SIZE, 0) == []
