//go:build !mpi

package start

import "github.com/allfold/allfold/coll"

var join = coll.Join
