"""From a spec to clusters to blocks of rows."""
