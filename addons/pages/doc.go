// Package pages lets a process give up the pages of its program's file. Starting up reads most of that file, as each library
// initialises itself, and the work that follows needs far less.
package pages
