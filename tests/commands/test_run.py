import json

import numpy as np
import pytest


@pytest.fixture
def files(tmp_path):
    np.save(tmp_path / "values.npy", np.arange(8, dtype=np.float32).reshape(4, 2))
    np.save(tmp_path / "splits.npy", np.array([0, 3, 3, 4], np.int32))
    (tmp_path / "ids.json").write_text("[2, 0, -1, 2]")
    (tmp_path / "sorted.json").write_text("[0, 2, 2, 1]")


RAGGED = ["run", "ragged_sum", "--values", "values.npy", "--row-splits", "splits.npy"]


@pytest.mark.usefixtures("files")
class TestRun:
    def test_writes_a_file_that_numpy_loads(self, segsum, tmp_path):
        segsum(*RAGGED, "--out", "sums.npy")
        sums = np.load(tmp_path / "sums.npy")
        assert sums.dtype == np.float32
        assert sums.tolist() == [[6, 9], [0, 0], [6, 7]]

    @pytest.mark.parametrize(
        ("arguments", "shape", "data"),
        [
            (
                "unsorted_segment_sum --segment-ids ids.json --num-segments 3",
                [3, 2],
                [2, 3, 0, 0, 6, 8],
            ),
            ("reduce_sum", [2], [12, 16]),
            ("reduce_sum --dim -1 --keep-dim", [4, 1], [1, 5, 9, 13]),
            ("reduce_sum --dim 0,1", [], [28]),
            ("reduce_sum --reduce-all", [1], [28]),
        ],
    )
    def test_prints_json(self, segsum, arguments, shape, data):
        printed = segsum("run", *arguments.split(), "--values", "values.npy").stdout
        assert json.loads(printed) == {"dtype": "float32", "shape": shape, "data": data}

    def test_a_saved_case_can_be_checked_and_timed(self, segsum, check, bench):
        segsum(*RAGGED, "--save-case", "mine.json")
        [row] = check("--impl", "serial", "--cases", "mine.json")
        assert (row["case"], row["status"]) == ("mine", "pass")
        [row] = bench("--impl", "serial", "--cases", "mine.json")
        assert row["run_name"].startswith("serial/mine/float32/8/")

    @pytest.mark.parametrize(
        ("arguments", "cause"),
        [
            ("sorted_segment_sum --segment-ids sorted.json", "id_decrease at position 3"),
            ("unsorted_segment_sum --segment-ids ids.json", "bad_argument"),
            ("reduce_sum --dim 2", "bad_axis"),
            ("ragged_sum", "needs --row-splits"),
            ("reduce_sum --segment-ids ids.json", "takes no --segment-ids"),
            ("sum", "reduce_sum"),
        ],
    )
    def test_bad_input_leaves_the_old_file(self, segsum, tmp_path, arguments, cause):
        (tmp_path / "out.npy").write_text("old")
        done = segsum("run", *arguments.split(), "--values=values.npy", "--out=out.npy", status=2)
        assert cause in done.stderr
        assert (tmp_path / "out.npy").read_text() == "old"

    def test_a_wrong_sum_is_not_written(self, segsum, plugin, tmp_path):
        np.save(tmp_path / "values.npy", np.ones(4, np.float32))
        done = segsum(*RAGGED, "--impl", plugin("skips-empty-rows"), "--out", "out.npy", status=1)
        assert "never written" in done.stderr
        assert not (tmp_path / "out.npy").exists()

    def test_a_format_that_is_not_written_is_refused(self, segsum):
        assert ".npy or .json" in segsum(*RAGGED, "--out", "sums.csv", status=2).stderr

    def test_an_unclaimed_call_is_refused(self, segsum, plugin):
        assert "ragged" in segsum(*RAGGED, "--impl", plugin("narrow"), status=2).stderr
