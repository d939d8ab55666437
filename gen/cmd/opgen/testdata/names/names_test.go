package names

var testing int
