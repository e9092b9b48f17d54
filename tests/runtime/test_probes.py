import pytest

from devlint.runtime.validation import probes

PROBES = probes.discover()


def test_probes_are_numbered_without_gaps():
    assert [probe.number for probe in PROBES] == list(range(1, 38))


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: f"{probe.number}-{probe.name}")
def test_virtual_gpus_behave_like_cuda(virtual, probe):
    if missing := virtual.missing_packages(probe.needs):
        pytest.skip(f"needs {missing}")
    assert probes.check(virtual, probe) is None


def test_a_probe_that_does_not_hold_is_reported(virtual):
    too_few = probes.Probe("bare_cuda_moves_to_current", 2, gpus=1)
    assert "invalid-ordinal" in probes.check(virtual, too_few)
    other_gpu = probes.Probe("results_follow_operands", 4, gpus=2, touches=(0,))
    assert probes.check(virtual, other_gpu) == "reported GPUs [1], not [0]"
