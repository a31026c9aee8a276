import pytest


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    from tests.modeling.tiny import torch, write_encoder

    torch.set_num_threads(1)  # tests run side by side
    return write_encoder(tmp_path_factory.mktemp("tiny"))
