// Ringctl holds the election rules.
package main

func main() {}
