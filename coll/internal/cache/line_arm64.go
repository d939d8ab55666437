package cache

// Line is the distance that keeps apart what different cores write. Some arm64 CPUs have lines of 128 bytes.
const Line = 128
