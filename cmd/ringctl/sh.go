package main

import (
	"fmt"
	"strings"

	"ringcat/internal/cluster/config"
)

// Statements of sh, for the scripts to eval. Every value is quoted.

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func assign(variable, value string) string { return variable + "=" + quote(value) }

func boolean(variable string, value bool) string { return fmt.Sprint(variable, "=", value) }

func setOperands(words []string) string {
	statement := "set --"
	for _, word := range words {
		statement += " " + quote(word)
	}
	return statement
}

// export gives a statement for each variable, which unsets one that is empty.
func export(variables []config.Variable) []string {
	var statements []string
	for _, v := range variables {
		if v.Value == "" {
			statements = append(statements, "unset "+v.Name)
		} else {
			statements = append(statements, "export "+assign(v.Name, v.Value))
		}
	}
	return statements
}

// assignExports keeps such statements in a variable, for the script to eval later.
func assignExports(variable string, variables []config.Variable) string {
	return assign(variable, strings.Join(export(variables), "\n"))
}

func printAndExit(message string) string { return `printf '%s\n' ` + quote(message) + "; exit 0" }
