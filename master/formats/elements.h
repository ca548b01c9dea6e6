/* The chemical elements, by symbol in any letter case. */
#ifndef MASTER_FORMATS_ELEMENTS_H
#define MASTER_FORMATS_ELEMENTS_H

enum { LAST_ELEMENT = 118 };

int element_number(const char *symbol); /* 0 if it is none */
/* These take a number from 1 to LAST_ELEMENT. */
const char *element_symbol(int number);
/* In g/mol: IUPAC's standard atomic weight of 2013, or else the mass of the most stable isotope. */
double element_mass(int number);

#endif
