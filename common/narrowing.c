#include "common/narrowing.h"

const char *const AXIS_COLUMNS[3] = {"x", "y", "z"};

void narrow_atoms(const struct columns *atoms, const struct box *unwrap_in, struct columns *out)
{
    struct atom_view view = atoms_view(atoms);
    columns_resize(out, view.count);
    int32_t *id = columns_ensure(out, COLUMN_ID, TYPE_I32, 1);
    float *along[3];
    for (int axis = 0; axis < 3; axis++)
        along[axis] = columns_ensure(out, AXIS_COLUMNS[axis], TYPE_F32, 1);
    for (size_t i = 0; i < view.count; i++) {
        double unwrapped[3];
        const double *position = view.position[i];
        if (unwrap_in != NULL) {
            box_unwrap(unwrap_in, position, view.image[i], unwrapped);
            position = unwrapped;
        }
        id[i] = view.id[i];
        along[0][i] = (float)position[0];
        along[1][i] = (float)position[1];
        along[2][i] = (float)position[2];
    }
}
