//go:build mpi

package start

import "github.com/allfold/allfold/coll/mpi"

var join = mpi.Join
