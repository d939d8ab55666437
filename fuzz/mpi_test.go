package fuzz

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/allfold/allfold/dtype"
	"github.com/allfold/allfold/internal/testkit"
)

func TestLayoutsAgreeWithMPI(t *testing.T) {
	if testing.Short() {
		t.Skip("needs this machine's own architecture")
	}
	program := filepath.Join(t.TempDir(), "layouts")
	if out, err := exec.Command(testkit.Tool(t, "mpicc.openmpi", "mpicc"), "testdata/layouts.c", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var input strings.Builder
	tame := modeller{testkit.Seeded(t, 1), true}
	models := testkit.Several(2000, func() model { return tame.draw(tame.Between(1, 3)) })
	for _, m := range models {
		fmt.Fprintln(&input, m.text, "pack")
	}
	mpi := exec.Command(program)
	mpi.Stdin, mpi.Env = strings.NewReader(input.String()), append(mpi.Environ(), "UCX_TLS=self", "OMPI_MCA_btl=self")
	out, err := mpi.Output()
	answers := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(answers) != len(models) {
		t.Fatalf("%d answers for %d layouts: %v", len(answers), len(models), err)
	}
	for i, m := range models {
		l, packed := m.layout, make([]int, m.layout.Size())
		data := testkit.Numbered(l.TrueExtent(), func(i int) int { return l.TrueLB() + i })
		err := dtype.Copy(dtype.Slice(packed), dtype.NewView(data, -l.TrueLB(), 1, l))
		if got := fmt.Sprint(boundsOf(l), " ", strings.Trim(fmt.Sprint(packed), "[]")); err != nil || got != answers[i] {
			t.Fatalf("%s:\n got %s, %v\n MPI %s", m.text, got, err, answers[i])
		}
	}
}
