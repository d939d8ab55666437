package suite

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/allfold/allfold/"
	const tools = `allfold/gen|mmcloughlin/avo|x/tools|x/arch|rapid|runtime/cgo`
	for pkg, banned := range map[string]string{
		"dtype":   `allfold/(kernels|coll)|` + tools,
		"kernels": `allfold/coll|` + tools,
		"coll":    `encoding/gob|` + tools,
	} {
		list := exec.Command("go", "list", "-deps", module+pkg)
		list.Env = append(list.Environ(), "CGO_ENABLED=0")
		out, err := list.Output()
		if found := regexp.MustCompile(banned).Find(out); err != nil || found != nil || !strings.Contains(string(out), module+"dtype") {
			t.Errorf("%s depends on %q; error %v", pkg, found, err)
		}
	}
}
