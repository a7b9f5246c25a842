import pytest

from jspace_explorer.live.presets import SMOLLM2, spec_for
from jspace_explorer.live.torch.loading import load


@pytest.fixture(scope="session")
def gemma(gemma_dir):
    return load(spec_for(str(gemma_dir), str(gemma_dir / "lens.pt")))


@pytest.fixture(scope="session")
def smollm2():
    return load(SMOLLM2)


@pytest.fixture(scope="session")
def tiny_flags(tiny_dir):
    return "--model", tiny_dir, "--lens", tiny_dir / "lens.pt"


@pytest.fixture(scope="session")
def reference_flags(shared):
    return "--model", SMOLLM2.model, "--lens", shared / "reference/smollm2_135m_lens.pt"
