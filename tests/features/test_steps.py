import numpy as np

from grounding.features.steps import Sampling, similar_runs


def test_runs_of_similar_steps_do_not_cross_a_cut():
    thumbnails = np.array([0.1, 0.13, 0.16, 0.8, 0.83, 0.3, 0.33, 0.36])[:, None]
    assert similar_runs(thumbnails, Sampling(runs_per_chunk=3)) == [range(3), range(3, 5), range(5, 8)]
    assert len(similar_runs(thumbnails, Sampling())) == 8
    assert len(similar_runs(np.zeros((8, 1)), Sampling())) == 3
