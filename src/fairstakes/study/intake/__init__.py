"""From a table and its study to the rows and assumptions that a fit takes."""
