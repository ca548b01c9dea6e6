/** Spheres in WebGL 2. Each is one flat triangle, in which the fragment shader finds the surface and its depth. */

const TEXTURE_WIDTH = 1024;

const VERTEX_SHADER = `#version 300 es
uniform highp sampler2D centres;
uniform lowp sampler2D colours;
uniform mat3 turn;
uniform vec3 centre, scale, shift;
out vec2 place;
flat out vec3 colour;
flat out vec2 depth;

void main() {
    int ball = gl_VertexID / 3, corner = gl_VertexID % 3;
    ivec2 texel = ivec2(ball % ${TEXTURE_WIDTH}, ball / ${TEXTURE_WIDTH});
    vec4 sphere = texelFetch(centres, texel, 0);
    vec3 seen = (sphere.xyz - centre) * turn;
    place = corner == 0 ? vec2(0, 2) : vec2(corner == 1 ? -1.7321 : 1.7321, -1);
    depth = vec2(seen.z, sphere.w) * scale.z;
    colour = texelFetch(colours, texel, 0).rgb * clamp(0.95 + 0.25 * depth.x, 0.65, 1.1);
    gl_Position = vec4((seen.xy + place * sphere.w) * scale.xy + shift.xy, 0, 1);
}`;

const FRAGMENT_SHADER = `#version 300 es
precision highp float;
in vec2 place;
flat in vec3 colour;
flat in vec2 depth;
out vec4 pixel;

void main() {
    float inside = 1.0 - dot(place, place);
    if (inside < 0.0)
        discard;
    vec3 normal = vec3(place, sqrt(inside));
    float lit = max(dot(normal, vec3(-0.36, 0.48, 0.8)), 0.0), shine = lit * lit;
    shine *= shine;
    shine *= shine;
    pixel = vec4(colour * (0.38 + 0.27 * normal.z + 0.45 * lit) + 0.2 * shine * shine, 1);
    gl_FragDepth = 0.5 - 0.4 * (depth.x + depth.y * normal.z);
}`;

/** @param {WebGL2RenderingContext} gl */
function prepare(gl) {
    const program = /** @type {WebGLProgram} */ (gl.createProgram());
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, i) => {
        const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
        gl.shaderSource(shader, [VERTEX_SHADER, FRAGMENT_SHADER][i]);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return null;
    gl.useProgram(program);
    gl.enable(gl.DEPTH_TEST);
    ['centres', 'colours'].forEach((name, unit) => {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
        gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
        gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
        gl.uniform1i(gl.getUniformLocation(program, name), unit);
    });
    return program;
}

/**
 * Room for that many balls, in whole rows of the textures.
 * @param {number} most
 * @returns {Balls}
 */
export function emptyBalls(most) {
    const size = 4 * TEXTURE_WIDTH * Math.max(Math.ceil(most / TEXTURE_WIDTH), 1);
    return {count: 0, centres: new Float32Array(size), colours: new Uint8Array(size)};
}

export class Impostors {
    constructor() {
        this.canvas = document.createElement('canvas');
        this.gl = this.canvas.getContext('webgl2', {antialias: false});
        this.program = this.gl && prepare(this.gl);
        const names = this.gl && this.gl.getExtension('WEBGL_debug_renderer_info');
        const renderer = this.gl && names ? this.gl.getParameter(names.UNMASKED_RENDERER_WEBGL) : '';
        /** Drawing larger smooths the edges, where a graphics card makes that free. */
        this.leastDensity = /swiftshader|llvmpipe|software|basic render/i.test(renderer) ? 1 : 2;
        /** @type {Balls | null} */
        this.uploaded = null;
    }

    /**
     * False where the browser has no WebGL 2, or has taken it away.
     * @param {CanvasRenderingContext2D} context
     * @param {Balls} balls
     * @param {Projection} projection
     */
    draw(context, balls, {rows, centre, scale, shift, reach, width, height}) {
        const {gl, program, canvas} = this;
        if (!gl || !program || gl.isContextLost()) return false;
        const density = Math.min(Math.max(devicePixelRatio, this.leastDensity), 2);
        const [across, down] = [width, height].map(pixels => Math.round(pixels * density));
        if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, {width: across, height: down});
        if (this.uploaded !== balls) {
            const lines = balls.colours.length / 4 / TEXTURE_WIDTH;
            gl.activeTexture(gl.TEXTURE0);
            gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, TEXTURE_WIDTH, lines, 0, gl.RGBA, gl.FLOAT, balls.centres);
            gl.activeTexture(gl.TEXTURE1);
            gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, TEXTURE_WIDTH, lines, 0, gl.RGBA, gl.UNSIGNED_BYTE, balls.colours);
            this.uploaded = balls;
        }
        /** @param {string} name */
        const uniform = name => gl.getUniformLocation(program, name);
        gl.uniformMatrix3fv(uniform('turn'), false, rows.flat());
        gl.uniform3fv(uniform('centre'), centre);
        gl.uniform3f(uniform('scale'), 2 * scale / width, 2 * scale / height, 1 / reach);
        gl.uniform3f(uniform('shift'), 2 * shift[0] / width, 2 * shift[1] / height, 0);
        gl.viewport(0, 0, across, down);
        gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
        gl.drawArrays(gl.TRIANGLES, 0, 3 * balls.count);
        context.drawImage(canvas, 0, 0, width, height);
        return true;
    }
}
