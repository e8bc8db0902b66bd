import pytest

from tests.memory.stories import STORIES


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.__name__)
def test_story(story, agent):
    for told in story(agent):
        assert (told.missed, told.leaked) == ([], []), told.text
