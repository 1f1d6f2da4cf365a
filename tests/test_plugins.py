"""What every plug-in in the registry owes, whatever its group."""

import dataclasses
import pickle

import pytest
import yaml

from dpgen.plugins import GROUPS, locate, protocol, registered
from dpgen.resources import CONF

EVERY = [(group, name) for group in GROUPS for name in registered(group)]


@pytest.mark.parametrize(("group", "name"), EVERY)
def test_it_is_a_frozen_dataclass_that_satisfies_its_protocol(group, name):
    kind = registered(group)[name]
    plugin = kind("sh {input} {output}") if name == "command" else kind()
    assert isinstance(plugin, protocol(group))
    assert pickle.loads(pickle.dumps(plugin)) == plugin
    with pytest.raises(dataclasses.FrozenInstanceError):
        plugin.name = "another"


@pytest.mark.parametrize("group", [group for group in GROUPS if (CONF / group).is_dir()])
def test_the_command_line_offers_what_the_registry_holds(group):
    targets = {path.stem: yaml.safe_load(path.read_bytes())["_target_"] for path in (CONF / group).glob("*.yaml")}
    assert {name: locate(group, target) for name, target in targets.items()} == registered(group)
