/* The chemical elements, with IUPAC's standard atomic weights. One that has no stable isotope has the mass of
 * a long-lived one. */
#ifndef MASTER_INPUT_ELEMENTS_H
#define MASTER_INPUT_ELEMENTS_H

enum { ELEMENT_COUNT = 103 };

/* The atomic number, or 0 if the text is no element's symbol. Letter case counts. */
int element_number(const char *symbol);
/* NULL and 0 unless the number is from 1 to ELEMENT_COUNT. */
const char *element_symbol(int number);
double element_mass(int number);

#endif
