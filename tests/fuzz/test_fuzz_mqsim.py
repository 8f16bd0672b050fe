"""Seeded damage to MQSim's ssdconfig.xml. `make fuzz` runs many more cases."""

from omniflash.base.mqsim import translate
from tests.support.fuzzing import fuzz
from tests.support.mqsim import xml


def test_fuzzed_file_is_refused_or_gives_sound_fields():
    def read(file):
        return translate(file.read().decode(errors="replace"), file.name)

    for fields, _ in fuzz("ssdconfig.xml", xml().encode(), read):
        assert all(value >= 0 for value in fields.values())
