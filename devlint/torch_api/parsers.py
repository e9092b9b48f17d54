"""How the libraries for command lines and for settings declare an option."""

from __future__ import annotations

import re

from devlint.torch_api import names, word_set
from devlint.torch_api.frameworks import DATACLASS_PARSERS

DECLARING_CALLS = r"add_argument|add_option|option\b|argument\b|DEFINE_|\bcli\b|Parser\b|\bparse\b"
"""For triage: what a body that declares a flag has in its text."""
DECLARES_FLAGS = (
    r"add_argument|add_option|DEFINE_|HfArgumentParser|TrlParser"
    r"|(?:import|from) [\w., ]*\b(?:click|typer|tyro|simple_parsing)\b"
)
SHARES_FLAGS = r"add_argument|DEFINE_|HfArgumentParser|TrlParser|tyro|simple_parsing"
"""A file that imports such a module may read its flags. Those of click and typer stay in theirs."""

ADDS_A_FLAG = word_set("add_argument add_option")
SWITCH_ACTIONS = word_set("store_true store_false BooleanOptionalAction")
CLICK_FLAGS = names("click", "option argument")
ABSL_TYPES = {
    "DEFINE_string": "str", "DEFINE_enum": "str", "DEFINE_integer": "int", "DEFINE_bool": "bool",
    "DEFINE_boolean": "bool", "DEFINE_float": "float", "DEFINE_list": "list",
    "DEFINE_spaceseplist": "list", "DEFINE_multi_string": "list", "DEFINE_multi_integer": "list",
}  # fmt: skip
"""Each takes a name, a default and a help text; `DEFINE_enum` has its choices before the help."""
TYPER_FLAGS = names("typer", "Option Argument")
TYPER_COMMANDS = word_set("command callback")
TYPER_RUN = "typer.run"
TYRO = "tyro.cli"
GIVES_ITS_CLASS = frozenset({TYRO, "simple_parsing.parse"})
"""These give an instance of their first argument."""
PARSES_A_CLASS = GIVES_ITS_CLASS | DATACLASS_PARSERS
"""These make a flag of each field. So does the `add_arguments` of simple_parsing's parser."""
GIVE_DATACLASSES = word_set(
    "parse_args_into_dataclasses parse_dict parse_json_file parse_yaml_file parse_args_and_config"
)
"""The methods of DATACLASS_PARSERS that give one instance of each class, in order."""
FIELDS = word_set("field Field ib attrib")
"""The last names of what describes a field in dataclasses, attrs, pydantic and simple_parsing."""
VALIDATORS = word_set("model_validate model_validate_json parse_obj parse_file")
"""Pydantic's class methods that give an instance."""

PARSES = GIVE_DATACLASSES | word_set("parse_args parse_known_args parse_intermixed_args")
READS_BOOLEANS = "jsonargparse|simple_parsing|LightningArgumentParser|LightningCLI"
"""Unlike argparse, their `add_argument` takes `type=bool` to mean that "false" is False."""
INI_PARSERS = names("configparser", "ConfigParser RawConfigParser")
TYPED_GETTERS = {
    **dict.fromkeys(word_set("getboolean getbool get_boolean get_bool pop_bool bool"), "bool"),
    **dict.fromkeys(word_set("getint get_int pop_int int"), "int"),
    **dict.fromkeys(word_set("get_string get_param"), ""),
}
"""The methods of configparser, pyhocon, AllenNLP, environs and ROS that read a setting by name."""
TAKE_A_SECTION = word_set("get getboolean getint")
"""A parser's take the section and then the key; a section's take the key and then a default."""
KEY_POSITIONS = {"omegaconf.OmegaConf.select": 1, "decouple.config": 0}
"""The functions that read a setting by name."""
TRUTH_WORDS = word_set("true false yes no on off 0 1")
KEPT_UNUSED_WORDS = word_set("unused ignored compatibility legacy dummy suppress")
SHOWS = re.compile(r"print|pprint\.pp\w*|logging\.\w+|warnings\.warn|info|debug|warning")
CONVERTS = word_set("str int bool len torch.device")
PLAIN_BASES = word_set("object torch.nn.Module")
