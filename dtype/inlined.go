package dtype

// inlined lets a function be inlined whose body is above the compiler's budget, which is higher for a literal that is called
// once. Programs make a view for each call, mostly of constants, and the checks of those then cost nothing.
func inlined[R any](body func() R) R { return body() }
