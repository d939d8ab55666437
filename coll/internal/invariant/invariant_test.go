package invariant

import "testing"

func TestCheckPanicsOnlyIfEnabled(t *testing.T) {
	Check(true, "one that holds")
	var want any
	if Enabled {
		want = "allfold: broken invariant: the queue is empty"
	}
	defer func() {
		if got := recover(); got != want {
			t.Errorf("the panic is %v, want %v", got, want)
		}
	}()
	Check(false, "the queue is empty")
}
