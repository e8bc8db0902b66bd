import pytest

from tests.memory.stories import STORIES


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.__name__)
def test_story(story, agent):
    expectations = 0
    for told in story(agent):
        assert (told.missed, told.leaked) == ([], []), told.text
        expectations += len(told.must) + len(told.must_not)
    assert expectations > 0
