"""How PyYAML, OmegaConf and Hydra are told which file to read."""

from __future__ import annotations

from devlint.torch_api import names, word_set

MENTIONS = r"(?i:yaml|\.yml)|OmegaConf|hydra"
OMEGACONF_LOADERS = names("omegaconf", "OmegaConf.load omegaconf.OmegaConf.load")
LOADERS = {
    **dict.fromkeys(names("yaml", "load safe_load full_load unsafe_load"), "stream"),
    **dict.fromkeys(names("ruamel.yaml", "load safe_load round_trip_load"), "stream"),
    **dict.fromkeys(OMEGACONF_LOADERS, "file_"),
}
"""The keyword of the first argument. OmegaConf takes a path, and the others only its contents."""
LOADER_CLASSES = names("ruamel.yaml", "YAML main.YAML")
FALSE_UNTIL_1_2 = word_set("no off")
"""Those classes follow YAML 1.2, in which these are text."""
HYDRA_MAIN = "hydra.main"
HYDRA_COMPOSE = names("hydra", "compose experimental.compose")
HYDRA_INITIALIZE = {
    **dict.fromkeys(names("hydra", "initialize experimental.initialize"), "config_path"),
    "hydra.initialize_config_dir": "config_dir",
    "hydra.experimental.initialize_config_dir": "config_dir",
}
"""The keyword of the folder."""
HYDRA_OLD_BASE = "1.1"
"""With a later `version_base`, or None, the folder no longer defaults to the file's own."""
HYDRA_OWN_GROUP = "hydra"
INCLUDING_KEYS = word_set("_base_ base base_config include includes inherit inherit_from extends")
"""By custom, these name further files that the program merges in."""
SAME_KEYS = (
    names("omegaconf.OmegaConf", "create to_container to_object")
    | names("munch", "Munch munchify Munch.fromDict")
    | word_set(
        "dict easydict.EasyDict addict.Dict box.Box attrdict.AttrDict argparse.Namespace "
        "types.SimpleNamespace ml_collections.ConfigDict copy.deepcopy"
    )
)
"""These give their one argument's keys in another kind of object."""

OPENERS = word_set("open io.open codecs.open")
SAME_PATH = word_set("str os.fspath os.path.abspath os.path.realpath os.path.normpath") | names(
    "hydra.utils", "to_absolute_path"
)
SAME_PATH_METHODS = word_set("open read read_text read_bytes resolve absolute as_posix")
JOINS_PATHS = word_set("os.path.join pathlib.Path pathlib.PurePath")
PARENT_FOLDER = "os.path.dirname"
