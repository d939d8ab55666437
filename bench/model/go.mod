// The path lies under coll so that this module may import coll's internal schedules.
module github.com/allfold/allfold/coll/benchmodel

go 1.26.0

require github.com/allfold/allfold v0.0.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	golang.org/x/exp v0.0.0-20261211212107-2c960c75c82f // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/allfold/allfold => ../..
