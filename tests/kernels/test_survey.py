import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from skelaug.kernels.inspect import MAY_BE_PIXELS, MAY_HAVE_GAPS, PIXEL_SIZED, survey

ODD = st.sampled_from([0.0, -0.0, np.nan, np.inf, -np.inf, 21.0, -21.0, 20.0])


@given(arrays(np.float32, st.integers(1, 70), elements=ODD, fill=st.just(0.5)))
def test_a_survey_sees_an_odd_number_in_any_lane_and_in_the_tail(flat):
    has_gaps, is_large = (~np.isfinite(flat) | (flat == 0)).any(), (np.abs(flat) > PIXEL_SIZED).any()
    assert survey(flat) == MAY_HAVE_GAPS * has_gaps + MAY_BE_PIXELS * is_large
