//go:build !linux

package affinity

func currentCPU() int { return -1 }
func moveOff([]int)   {}
