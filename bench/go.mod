module github.com/allfold/allfold/bench

go 1.26.0

require (
	github.com/allfold/allfold v0.0.0
	github.com/tphakala/simd v1.16.0
	github.com/viterin/vek v0.4.3
	gonum.org/v1/gonum v0.18.0
)

require (
	github.com/chewxy/math32 v1.10.1 // indirect
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	github.com/viterin/partial v1.1.0 // indirect
	golang.org/x/exp v0.0.0-20261211212107-2c960c75c82f // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/allfold/allfold => ../
