//go:build !arm64

package cache

// Line is the distance that keeps apart what different cores write.
const Line = 64
