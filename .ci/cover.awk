# Sums a coverage profile by package. Each test binary lists every block, as: FILE:RANGE STATEMENTS COUNT
NR > 1 {
	statements[$1] = $2
	if ($3 > 0) reached[$1] = $2
}

END {
	for (block in statements) {
		package = block
		sub(/\/[^\/]*$/, "", package)
		sub(/.*\/coll\//, "coll/", package)
		all[package] += statements[block]
		all["total"] += statements[block]
		covered[package] += reached[block]
		covered["total"] += reached[block]
	}
	for (package in all) printf "%-36s %5.1f%% of %d\n", package, 100 * covered[package] / all[package], all[package]
}
