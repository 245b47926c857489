// Package pages lets a process give up resident memory that it has touched and does not need. Starting up reads most of the program's
// file, as each library initialises itself, and the work that follows needs far less.
package pages
