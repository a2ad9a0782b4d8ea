from scorenorm.norms.families.plugin import is_plugin as is_plugin
