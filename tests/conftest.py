import numpy as np
import pytest
from hypothesis import settings

from mainaxis.core import costs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def float32_products(monkeypatch):
    """Form float32 products even where the plan expects them not to pay."""
    monkeypatch.setattr(costs, "JUDGING_SINGLE", -np.inf)
    monkeypatch.setattr(costs, "single_may_do", lambda *_: True)
